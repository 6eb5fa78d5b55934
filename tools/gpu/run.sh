#!/usr/bin/env bash
# The `run` of a copy that pack.sh made: every GPU check, within 8 minutes.
# Exits 0 if all passed, 1 if one failed, 2 on bad usage, and 3 if the checks cannot run here.
set -uo pipefail
shopt -s nullglob

here=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
out=$here/reports
implementations=cuda,cublas,cusparse,cudnn
deadline=460
failed=()

say() {
    printf 'gpu: %s\n' "$*" >&2
}

add_to_library_path() {
    local folder
    for folder; do
        if [[ -d $folder ]]; then export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$folder; fi
    done
}

lacks_a_library() {
    [[ $(ldd ops/backends/nvidia/*.so /dev/null 2>&1) == *"=> not found"* ]]
}

# PyTorch's folders go on the path as a whole, since cuDNN loads its parts, cuBLAS and NVRTC by name.
find_libraries() {
    local site known
    known=$(PATH=$PATH:/sbin:/usr/sbin ldconfig -p 2>/dev/null)
    if [[ $known != *libstdc++.so.6* || $known != *libz.so.1* ]]; then
        add_to_library_path "$here/lib/spare"
    fi
    lacks_a_library || return 0
    while read -r site; do
        add_to_library_path "$site"/nvidia/*/lib
    done < <("${OPSPEC_PYTHON:-python3}" -c 'import sys; print(*sys.path, sep="\n")' 2>/dev/null)
    add_to_library_path /usr/local/cuda/lib64 /usr/local/nvidia/lib64
}

# What `opspec impls` says of one implementation, on its second line.
state_of() {
    grep -A 1 "^$1 " <<<"$2" | sed -n '2s/^ *//p'
}

# Without a card there is nothing to check. Without one library there still is.
check_machine() {
    local name state missing=()
    say "$(<packed)"
    if ! impls=$(./opspec impls); then
        say "opspec does not start on this machine"
        exit 3
    fi
    for name in ${implementations//,/ }; do
        state=$(state_of "$name" "$impls")
        say "$name: $state"
        if [[ $state == available* ]]; then available+=${available:+,}$name; else missing+=("$name"); fi
    done
    if [[ -z $available ]]; then
        say "nothing can run here, so nothing was checked"
        exit 3
    fi
    unavailable=${missing[*]}
}

# limited SECONDS COMMAND... interrupts it after that long, or at the deadline.
limited() {
    local left=$((deadline - SECONDS))
    ((left > 0)) || return 124
    timeout --foreground -s INT -k 5 "$(($1 < left ? $1 : left))" "${@:2}"
}

# stage NAME SECONDS ARGUMENT... is one `opspec run`, with reports of that name.
stage() {
    local status=0 start=$SECONDS
    limited "$2" ./opspec run "${@:3}" --json "$out/$1.json" --junit "$out/$1.xml" \
        >"$out/$1.log" 2>&1 || status=$?
    say "$1, $((SECONDS - start)) s: $(tail -n 1 "$out/$1.log")"
    if ((status == 124)); then say "$1 ran out of time"; fi
    if ((status)); then failed+=("$1"); fi
}

# An adapter that is wrong may look like a library that lacks a kernel, so here a skip fails too.
run_basics() {
    stage basics 90 basics.yaml --device gpu --require "$available"
    if grep '"reason":"unsupported"' "$out/basics.json" >"$out/basics-skipped.log"; then
        say "basics must not be skipped: see basics-skipped.log"
        failed+=(basics-skipped)
    fi
}

# catch_fault STEM NAME REASON: with that fault on, each result of its case must have that reason.
catch_fault() {
    local report=$out/faulty-$1-$2 reasons
    limited 20 ./opspec run "faults/$1.yaml" --plugin "faults/$1.so" --impl "$1" --seeds 5 \
        -k "::$2@" -k "::$2[" --set "fault=$2" --json "$report.json" >"$report.log" 2>&1
    reasons=$(grep -o '"reason":[^,]*' "$report.json" | sort -u)
    if [[ $reasons == "\"reason\":\"$3\"" ]]; then
        say "the fault $2 of $1 was caught as $3"
    else
        say "the fault $2 of $1 was NOT caught as $3"
        failed+=("faulty-$1-$2")
    fi
}

# A fault has a case of its own name, tagged with the reason that must catch it.
run_faults() {
    local plugin stem reason name planted=0
    for plugin in faults/*.so; do
        stem=$(basename "$plugin" .so)
        stage "sound-$stem" 20 "faults/$stem.yaml" --plugin "$plugin" --impl "$stem" \
            --require "$stem" --seeds 5
        for reason in mismatch memory nondeterministic unexpected_error crash; do
            for name in $(./opspec list "faults/$stem.yaml" --impl reference --tag "$reason" 2>/dev/null |
                sed 's/.*:://; s/[[@].*//' | uniq); do
                catch_fault "$stem" "$name" "$reason"
                planted=$((planted + 1))
            done
        done
    done
    if ((!planted)); then
        say "no planted fault was found"
        failed+=(faults)
    fi
}

# cuDNN compiles a kernel for each case of some operators, so of their files only a sample runs.
run_suites() {
    local name sample=80 files ids
    # As a value of `op` or an item of a list, and not in a case's name or a comment.
    local compiled='^[^#]*(op:|[[,]|^ *-) *(layer_norm|rms_norm|(paged_|varlen_)?attention) *($|[],}#])'
    local -A seconds=([cuda]=90 [cudnn]=180 [cublas]=45 [cusparse]=30)
    mapfile -t files < <(grep -rLE --include '*.yaml' "$compiled" specs | sort)
    for name in ${available//,/ }; do
        stage "$name" "${seconds[$name]}" "${files[@]}" --device gpu -k "@$name" --require "$name"
    done
    mapfile -t files < <(grep -rlE --include '*.yaml' "$compiled" specs | sort)
    [[ $available == *cudnn* && ${#files[@]} -gt 0 ]] || return 0
    mapfile -t ids < <(./opspec list "${files[@]}" --device gpu | shuf -n "$sample" --random-source opspec)
    stage cudnn-graphs 90 "${ids[@]}" --require cudnn
}

run_torch() {
    local state
    state=$(state_of torch-cuda "$impls")
    if [[ $state == available* ]]; then
        stage torch-cuda 45 basics.yaml --impl torch-cuda --require torch-cuda
    else
        say "torch-cuda is left out: $state"
    fi
}

# sanitize TOOL IMPLEMENTATIONS
sanitize() {
    limited 90 "$sanitizer" --tool "$1" --target-processes all --report-api-errors no \
        --error-exitcode 9 ./opspec run basics.yaml --impl "$2" -j 1 -q >"$out/$1.log" 2>&1 ||
        failed+=("$1")
    say "$1: $(tail -n 1 "$out/$1.log")"
}

run_sanitizer() {
    local probe='{op: relu, inputs: {x: {shape: [3]}}}'
    sanitizer=$(PATH=$PATH:/usr/local/cuda/bin command -v compute-sanitizer)
    if [[ -z $sanitizer ]]; then
        say "compute-sanitizer is left out: it is not installed"
    elif ! limited 20 "$sanitizer" --target-processes all ./opspec run - --impl cuda \
        <<<"$probe" >"$out/sanitizer.log" 2>&1; then
        say "compute-sanitizer is left out: it does not work here; see sanitizer.log"
    else
        sanitize racecheck cuda
        sanitize memcheck "$available"
    fi
}

if (($# == 2)) && [[ $1 == --out ]]; then
    out=$(realpath -m "$2")
elif (($#)); then
    say "the only flag is --out DIR, for the reports"
    exit 2
fi
cd "$here" || exit 2
available=
find_libraries
check_machine
mkdir -p "$out" || exit 2
# An earlier run's reports must not stand in for a stage that is left out, or that has no time left.
rm -f "$out"/{basics,sound-*,faulty-*,cuda,cublas,cusparse,cudnn,cudnn-graphs,torch-cuda}.{json,xml}
echo "$impls" >"$out/impls.log"

run_basics
run_faults
run_suites
run_torch
run_sanitizer

say "the reports are in $out"
if ((${#failed[@]})); then
    say "FAILED after $SECONDS s: ${failed[*]}"
    exit 1
elif [[ -n $unavailable ]]; then
    say "nothing failed, but these could not run: $unavailable"
    exit 3
fi
say "all passed, in $SECONDS s"
