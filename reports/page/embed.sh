#!/bin/sh
# Prints a page as C source, with the style sheet and the scripts that it names set into it.
set -eu

echo 'const unsigned char report_page[] = {'
awk -F '"' -v folder="$(dirname "$1")" '
    function inline(tag, name,    line) {
        print "<" tag ">"
        while ((getline line <(folder "/" name)) > 0) print line
        print "</" tag ">"
    }
    /<link href=.* rel="stylesheet">/ { inline("style", $2); next }
    /<script src=/ { inline("script", $2); next }
    { print }
' "$1" | od -An -v -tu1 | sed 's/[0-9][0-9]*/&,/g'
echo '0};'
