package org.itapi.manual;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;

/** Which page has which name and documents which member. Making it checks that each has exactly one. */
final class Catalogue {
    /** A reference to one of our pages. Others, such as {@code ibv_post_send(3)}, are left alone. */
    static final Pattern REFERENCE = Pattern.compile("\\b(it_\\w+|itapi[\\w-]*)\\((\\d)\\)");

    private static final List<String> SECTIONS = List.of("Description", "Errors", "Providers", "Example", "See also");

    private final List<Member> members;
    private final Map<String, Page> byTitle = new HashMap<>();
    private final Map<Member, Page> homes = new LinkedHashMap<>();

    Catalogue(List<Page> pages, List<Member> members, Problems problems) {
        this.members = members;
        for (Page page : pages) {
            for (String name : page.names()) {
                if (byTitle.put(name + "(" + page.section() + ")", page) != null) {
                    problems.add(page.title(), "another page is also named " + name);
                }
            }
            var headings =
                    page.body().lines().filter(line -> line.startsWith("== ")).map(line -> line.substring(3));
            if (page.section() == 3 && !headings.toList().equals(SECTIONS)) {
                problems.add(page.title(), "after its name, its sections must be " + SECTIONS);
            }
        }
        pages.forEach(
                page -> page.covers().stream().filter(c -> !c.endsWith("#*")).forEach(c -> claim(page, c, problems)));
        pages.forEach(
                page -> page.covers().stream().filter(c -> c.endsWith("#*")).forEach(c -> claim(page, c, problems)));
        for (Member member : members) {
            if (!homes.containsKey(member)) {
                problems.add(member.id(), "has no page. Add it to a :covers: line in man-pages/src/main/asciidoc/man3");
            } else if (member.kind() == Member.Kind.TYPE && !member.type().contains(".")) {
                checkPointer(member, problems);
            }
        }
    }

    private void claim(Page page, String cover, Problems problems) {
        var claimed = members.stream()
                .filter(member -> cover.equals(member.type() + "#*")
                        ? !homes.containsKey(member)
                        : member.id().equals(cover) || member.id().startsWith(cover + "("))
                .toList();
        if (claimed.isEmpty()) {
            problems.add(page.title(), "covers " + cover + ", which is not in the API");
        }
        for (Member member : claimed) {
            if (homes.put(member, page) != null) {
                problems.add(page.title(), "covers " + cover + ", which is covered already");
            }
        }
    }

    private void checkPointer(Member type, Problems problems) {
        String title = Objects.requireNonNull(homes.get(type)).title();
        var named = REFERENCE
                .matcher(type.comment())
                .results()
                .map(result -> result.group())
                .toList();
        if (!named.contains(title)) {
            problems.add(type.id(), "end its class comment with '<p>Manual: {@code " + title + "}.'");
        }
        named.stream()
                .filter(name -> !byTitle.containsKey(name))
                .forEach(name -> problems.add(type.id(), "its class comment has a dead link to " + name));
    }

    Optional<Page> page(String title) {
        return Optional.ofNullable(byTitle.get(title));
    }

    Optional<Page> home(Member member) {
        return Optional.ofNullable(homes.get(member));
    }

    /** Returns a page's members by type, in the order in which it names the types. */
    List<List<Member>> membersOf(Page page) {
        return page.covers().stream()
                .map(cover -> cover.replaceFirst("#.*", ""))
                .distinct()
                .map(type -> members.stream()
                        .filter(member -> member.type().equals(type) && page.equals(homes.get(member)))
                        .toList())
                .filter(group -> !group.isEmpty())
                .toList();
    }

    /** Finds {@code Type} or {@code Type.member}. */
    Optional<Member> find(String name) {
        return members.stream()
                .filter(member ->
                        name.equals(member.name().isEmpty() ? member.type() : member.type() + "." + member.name()))
                .findFirst();
    }
}
