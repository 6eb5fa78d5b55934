#pragma once

// Copies the man page's template from standard input to standard output. The lines @TITLE@,
// @COMMANDS@, @FLAGS@ and @FOLDERS@ become what the program's own tables say.
int man_page_main(void);
