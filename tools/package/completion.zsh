#compdef opspec
# Completion of opspec for zsh. The program itself says what may come next.

local -a answer candidates
answer=("${(@f)$(${(Q)~words[1]} complete "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")
case $answer[1] in
files)
    compset -P 1 '--*='
    _files
    ;;
folders)
    compset -P 1 '--*='
    _files -/
    ;;
words)
    candidates=("${(@)${(@)answer[2,-1]%$'\t'}/$'\t'/:}")
    _describe opspec candidates
    ;;
esac
