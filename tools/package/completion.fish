# Completion of opspec for fish. The program itself says what may come next.

function __opspec_answer
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l typed (commandline --current-token --cut-at-cursor)
    $words[1] complete $words[2..] "$typed" 2>/dev/null
end

complete --command opspec --no-files --arguments '(__opspec_answer)[2..]'
complete --command opspec --force-files --condition 'contains -- (__opspec_answer)[1] files folders'
