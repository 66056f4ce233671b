# For the checks that follow a page of the docs. Source it with $root set to the checkout.
source "$root/tools/src/main/dist/lib/find-java.sh"

# Prints the Nth block in a language of the file $page.
block() {
  awk -v fence="\`\`\`$1" -v n="$2" '/^```/ { inside = $0 == fence && ++seen == n; next } inside' "$page"
}
