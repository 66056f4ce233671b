import org.jspecify.annotations.NullMarked;

/** Connection state machines as pure tables. */
@NullMarked
module org.itapi.cm {
    requires static org.jspecify;

    exports org.itapi.cm;
}
