#pragma once

// Answers a shell's completion script. `words` are those after the program's name, and the last,
// which may be empty, is being typed. The first line printed is "files", "folders" or "words";
// after "words", each line is a whole word that may take its place, a tab and a description.
int complete_main(int count, char **words);
