# Makes a Markdown table of adapters against rule groups, from reports of "itapi conformance --json":
#   jq -rs -f conformance/table.jq shm.json iwarp.json
def row: "| " + join(" | ") + " |";
def cell:
  if . == null then "not run"
  elif .passed + .failed == 0 then "skipped"
  else "\(.passed)"
    + (if .failed > 0 then ", **\(.failed) failed**" else "" end)
    + (if .skipped > 0 then " (\(.skipped))" else "" end)
  end;

(["Group"] + map("`\(.adapter)`") | row),
(["---"] + map("---") | row),
(([.[].groups[].name] | unique[]) as $group
  | [$group] + map([.groups[] | select(.name == $group)][0] | cell) | row),
(["All"] + map(cell) | row)
