# shellcheck shell=bash
# Completion of opspec for bash. The program itself says what may come next.

_opspec() {
    # COMP_WORDS is cut at = and : too, so the line is split afresh. The dot keeps an empty last word.
    local words answer line
    # shellcheck disable=SC2162 # a backslash keeps a space in its word
    read -a words <<<"${COMP_LINE:0:COMP_POINT}."
    words[-1]=${words[-1]%.}
    mapfile -t answer < <("${1/#\~\//$HOME/}" complete "${words[@]:1}" 2>/dev/null)
    COMPREPLY=()
    case ${answer[0]:-} in
    files) compopt -o default ;;
    folders) compopt -o dirnames ;;
    esac
    # bash replaces only $2, which is the end of the word.
    for line in "${answer[@]:1}"; do
        line=${line%%$'\t'*}
        COMPREPLY+=("${line#"${words[-1]%"$2"}"}")
    done
}

complete -F _opspec opspec
