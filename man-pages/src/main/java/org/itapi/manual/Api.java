package org.itapi.manual;

import com.sun.source.tree.ClassTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.ModifiersTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.JavacTask;
import com.sun.source.util.TreePath;
import com.sun.source.util.Trees;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import javax.lang.model.element.Modifier;
import javax.tools.ToolProvider;

/** Reads the public members of packages from their sources, where parameter names and comments are. */
final class Api {
    private static final Set<String> OF_OBJECT = Set.of("equals", "hashCode", "toString");

    private final List<Member> members = new ArrayList<>();
    private final Trees trees;

    private Api(Trees trees) {
        this.trees = trees;
    }

    static List<Member> read(Path... folders) throws IOException {
        var sources = new ArrayList<Path>();
        for (Path folder : folders) {
            sources.addAll(Folders.list(folder, ".java"));
        }
        var compiler = ToolProvider.getSystemJavaCompiler();
        try (var files = compiler.getStandardFileManager(null, null, StandardCharsets.UTF_8)) {
            var task = (JavacTask) compiler.getTask(
                    null, files, null, List.of("-proc:none"), null, files.getJavaFileObjectsFromPaths(sources));
            var api = new Api(Trees.instance(task));
            for (var unit : task.parse()) {
                for (Tree tree : unit.getTypeDecls()) {
                    if (tree instanceof ClassTree type && isPublic(type.getModifiers(), false)) {
                        api.addType(new TreePath(new TreePath(unit), type), type, "");
                    }
                }
            }
            return api.members;
        }
    }

    private void addType(TreePath path, ClassTree type, String outer) {
        String name = outer + type.getSimpleName();
        boolean isInterface = type.getKind() == Tree.Kind.INTERFACE;
        add(Member.Kind.TYPE, path, name, "", head(type, name), List.of());
        for (Tree tree : type.getMembers()) {
            var at = new TreePath(path, tree);
            switch (tree) {
                case ClassTree inner when isPublic(inner.getModifiers(), isInterface) -> addType(at, inner, name + ".");
                case MethodTree method when isPublic(method.getModifiers(), isInterface) -> addMethod(at, name, method);
                case VariableTree field
                when isPublic(field.getModifiers(), isInterface) -> {
                    String own = field.getName().toString();
                    var kind = type.getKind() == Tree.Kind.ENUM ? Member.Kind.CONSTANT : Member.Kind.FIELD;
                    add(kind, at, name, own, prefix(field.getModifiers()) + field.getType() + " " + own, List.of());
                }
                default -> {}
            }
        }
    }

    private void addMethod(TreePath path, String type, MethodTree method) {
        boolean constructor = method.getReturnType() == null;
        String name = constructor ? type : method.getName().toString();
        // An override with no comment says nothing that its supertype does not.
        boolean inherited = method.getModifiers().toString().contains("@Override") && trees.getDocComment(path) == null;
        if (!OF_OBJECT.contains(name) && !inherited) {
            String head = prefix(method.getModifiers()) + (constructor ? "" : method.getReturnType() + " ") + name;
            var parameters = method.getParameters().stream()
                    .map(parameter -> parameter.toString().replaceAll("\\s+", " "))
                    .toList();
            add(Member.Kind.METHOD, path, type, name, head, parameters);
        }
    }

    private void add(Member.Kind kind, TreePath path, String type, String name, String head, List<String> parameters) {
        String pkg = String.valueOf(path.getCompilationUnit().getPackageName());
        String comment = Objects.requireNonNullElse(trees.getDocComment(path), "");
        List<String> thrown = path.getLeaf() instanceof MethodTree method
                ? method.getThrows().stream().map(Tree::toString).toList()
                : List.of();
        members.add(new Member(kind, pkg, type, name, head, parameters, thrown, comment));
    }

    private static String head(ClassTree type, String name) {
        String keyword = type.getKind().name().toLowerCase(Locale.ROOT);
        return keyword + " " + name
                + (type.getTypeParameters().isEmpty() ? "" : "<" + type.getTypeParameters() + ">")
                + (type.getExtendsClause() == null ? "" : " extends " + type.getExtendsClause())
                + (type.getImplementsClause().isEmpty()
                        ? ""
                        : (keyword.equals("interface") ? " extends " : " implements ")
                                + type.getImplementsClause().stream()
                                        .map(Tree::toString)
                                        .collect(Collectors.joining(", ")));
    }

    private static String prefix(ModifiersTree modifiers) {
        return (modifiers.getFlags().contains(Modifier.STATIC) ? "static " : "")
                + (modifiers.toString().contains("@Nullable") ? "@Nullable " : "");
    }

    private static boolean isPublic(ModifiersTree modifiers, boolean inInterface) {
        return inInterface
                ? !modifiers.getFlags().contains(Modifier.PRIVATE)
                : modifiers.getFlags().contains(Modifier.PUBLIC);
    }
}
