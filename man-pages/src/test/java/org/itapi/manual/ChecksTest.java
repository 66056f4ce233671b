package org.itapi.manual;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each fault that must fail the manual's build is found. */
class ChecksTest {
    private static final String BODY = "== Description\n== Errors\n== Providers\n== Example\n== See also\n";

    private final Problems problems = new Problems();

    @TempDir
    Path folder;

    private static Page page(String covers) {
        return Page.parse("test", "= it_a(3)\n:covers: " + covers + "\n\n== Name\n\nit_a, it_b - does it\n\n" + BODY);
    }

    private Catalogue catalogue(String comment, String covers) throws IOException {
        Files.writeString(
                folder.resolve("A.java"),
                "package p; /** " + comment
                        + " */ public interface A { void f(int x); void f(long x); private void g() {} }");
        return new Catalogue(List.of(page(covers)), Api.read(folder), problems);
    }

    private void assertProblem(String text) {
        assertEquals(1, problems.list().size(), problems.list().toString());
        assertTrue(problems.list().getFirst().contains(text), problems.list().toString());
    }

    @Test
    void wholeManualHasNoProblem() throws IOException {
        var links = new Links(catalogue("it_a(3)", "A A#f"), page("A"), Format.ROFF, problems);
        assertEquals("**++it_b++**(3) **++A.f++** ibv_reg_mr(3)\n", links.apply("it_b(3) `A.f` ibv_reg_mr(3)"));
        assertEquals(List.of(), problems.list());
    }

    @Test
    void overloadWithNoPage() throws IOException {
        catalogue("it_a(3)", "A A#f(int");
        assertProblem("A#f(long: has no page");
    }

    @Test
    void pageForAnOperationThatIsGone() throws IOException {
        catalogue("it_a(3)", "A#* A#h");
        assertProblem("covers A#h");
    }

    @Test
    void classCommentThatNamesNoPage() throws IOException {
        catalogue("A thing.", "A#*");
        assertProblem("Manual: {@code it_a(3)}");
    }

    @Test
    void deadReference() throws IOException {
        new Links(catalogue("it_a(3)", "A#*"), page("A"), Format.HTML, problems).apply("See it_c(3).");
        assertProblem("dead link to it_c(3)");
    }

    @Test
    void textThatNamesAMissingMember() throws IOException {
        new Links(catalogue("it_a(3)", "A#*"), page("A"), Format.HTML, problems).apply("Call `A.h`.");
        assertProblem("names A.h");
    }

    @Test
    void deadLinkInAGuide() throws IOException {
        Path guide = Files.writeString(folder.resolve("a.md"), "[here](a.md) and [gone](b.md)");
        new Markdown(guide, Format.HTML, Map.of(), problems).convert();
        assertProblem("dead link to b.md");
    }

    @Test
    void deadAnchorInTheSite() throws IOException {
        Files.writeString(folder.resolve("a.html"), "<a id=\"x\" href=\"a.html#x\"></a><a href=\"#y\"></a>");
        Finish.checkLinks(folder, problems);
        assertProblem("dead link to #y");
    }

    @Test
    void roffThatMandocRejects() throws IOException, InterruptedException {
        Path page = Files.writeString(folder.resolve("a.3"), ".TH A 3\n.SH NAME\n.NOSUCHMACRO\n");
        assumeTrue(Finish.lint(List.of(page), problems), "mandoc is not installed");
        assertProblem("NOSUCHMACRO");
    }
}
