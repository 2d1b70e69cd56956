# From targets.txt to a plan of runs, and from the runs' rows to results.json.

def words: [splits("[ \t]+") | select(. != "")];
def matches($pattern): test("^" + ($pattern | gsub("\\*"; ".*")) + "$");
def median: sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2;
def in_order_unique: reduce .[] as $item ([]; if index([$item]) then . else . + [$item] end);

def target:
    if .[3] == "show" then .[:4] + [null] + .[4:] else . end
    | if .[3] | IN("show", "at-most", "at-least", "below", "plus", "under", "over") then .
      else error("targets.txt: no comparison in the line \(join(" "))") end
    | { program: .[0], row: .[1], configuration: .[2], comparison: .[3],
        bound: (.[4] | if . then tonumber else . end), reference: .[5], reference_row: .[6] };

# The input is the text of targets.txt.
def targets:
    [foreach (split("\n")[] | select(test("^\\s*(#|$)") | not)) as $line ({};
        ($line | capture("^\\[(?<group>.*)\\] *(?<title>.*)")) // .;
        select($line | startswith("[") | not) | . + ($line | words | target))];

# The targets that a name chooses: a group, a program, or the beginning of a row. A name that is
# longer than a row with a * narrows that row.
def chosen_by($name):
    .[] | if $name == .group or $name == .program or (.row | startswith($name)) then .
          elif .row != "*" and (.row as $row | $name | matches($row)) then .row = $name + "*"
          else empty end;

def chosen($names; $configurations):
    if $names == [] then . else
        ($names[] as $name | select([chosen_by($name)] == [])
            | error("nothing is called \($name); see --list"))
        // ([.[] | [.] | chosen_by($names[])] | in_order_unique)
    end
    | map(select(.configuration | IN($configurations[])));

# One run for each group, program and configuration, with all the rows that are needed of it.
def plan($configurations):
    [.[] | { group, program, configuration, row },
        (select(.reference) as $target | $configurations[] | select(matches($target.reference))
            | { group: $target.group, program: $target.program, configuration: .,
                row: ($target.reference_row // $target.row) })]
    | map(if .configuration | startswith("floor/") then .program = "floor" else . end)
    | . as $needs | map(del(.row)) | in_order_unique[] | . as $run
    | [$needs[] | select(del(.row) == $run) | .row | rtrimstr("*")]
    | $run + { rows: (if index([""]) then [] else in_order_unique end) };

# The input is lines of "ROUND GROUP PROGRAM CONFIGURATION ROW VALUE UNIT". A figure holds its value
# in each round in which it was measured.
def figures:
    [split("\n")[] | words | select(length == 7)] | to_entries | group_by(.value[1:5])
    | sort_by(.[0].key) | map(map(.value)
        | { group: .[0][1], program: .[0][2], configuration: .[0][3], row: .[0][4], unit: .[0][6],
            rounds: (map({ key: .[0], value: (.[5] | tonumber) }) | from_entries) }
        | .median = ([.rounds[]] | median));

def best: if .[0].unit | IN("us", "ms", "s", "MiB") then min_by(.median) else max_by(.median) end;

def paired($comparison; $reference):
    [.rounds | to_entries[] | .value as $f | $reference.rounds[.key] | values
        | if $comparison == "plus" then $f - . elif $comparison == "below" then . / $f
          else $f / . end];

def verdict:
    if .measured == null or .comparison == "show" then null
    elif .comparison | IN("at-most", "plus") then .measured <= .bound
    elif .comparison == "under" then .measured < .bound
    else .measured >= .bound end;

# What one target comes to, for each row that it covers.
def judged($figures):
    . as $target
    | [$figures[] | select(.group == $target.group and (.program | IN($target.program, "floor")))]
    | . as $near | map(select(.configuration == $target.configuration and (.row | matches($target.row))))
    | (.[] // { row: $target.row }) as $figure
    | ([$near[] | select($target.reference and (.configuration | matches($target.reference))
            and .row == ($target.reference_row // $figure.row))] | best) as $reference
    | (if $figure.rounds == null or ($target.reference and $reference == null) then []
       elif $reference then $figure | paired($target.comparison; $reference)
       else [$figure.rounds[]] end) as $samples
    | $target + ($figure | { row, median, unit })
        + { against: ($reference | if . then { configuration, row, median, unit } else . end),
            measured: ($samples | if . == [] then null else median end),
            lowest: ($samples | min), highest: ($samples | max) }
    | .met = verdict;
