"""`deixis completion`. The scripts read each command's options from its --help, so they are never out of date."""

from deixis.front.cli import COMMANDS
from deixis.front.exits import Exit
from deixis.front.options import Parser

_BASH = """\
_deixis() {
    local word=${COMP_WORDS[COMP_CWORD]} command=
    case " @COMMANDS@ " in *" ${COMP_WORDS[1]} "*) command=${COMP_WORDS[1]} ;; esac
    if [[ $word == -* ]]; then
        local options=$(deixis $command --help 2>/dev/null | grep -oE -- '--[a-z][a-z-]*' | sort -u)
        COMPREPLY=($(compgen -W "$options" -- "$word"))
    elif [[ $COMP_CWORD -eq 1 ]]; then
        COMPREPLY=($(compgen -W "@COMMANDS@" -- "$word"))
    fi
}
complete -o default -F _deixis deixis
"""
_ZSH = """\
#compdef deixis
_deixis() {
    local -a names=(@COMMANDS@)
    if [[ $PREFIX == -* ]]; then
        compadd -- $(deixis ${(M)names:#$words[2]} --help 2>/dev/null | grep -oE -- '--[a-z][a-z-]*')
    elif (( CURRENT == 2 )); then
        compadd -a names
    else
        _files
    fi
}
compdef _deixis deixis
"""
_FISH = """\
function __deixis_options
    set -l words (commandline -opc)
    set -l command
    contains -- "$words[2]" @COMMANDS@; and set command $words[2]
    deixis $command --help 2>/dev/null | string match -ra -- '--[a-z][a-z-]*'
end
complete -c deixis -f -n 'test (count (commandline -opc)) -eq 1' -a '@COMMANDS@'
complete -c deixis -f -n 'string match -q -- "-*" (commandline -ct)' -a '(__deixis_options)'
"""
SCRIPTS = {"bash": _BASH, "zsh": _ZSH, "fish": _FISH}


def main(argv: list[str]) -> int:
    parser = Parser("deixis completion", 'Print a completion script. In ~/.bashrc: eval "$(deixis completion bash)"')
    parser.add_argument("shell", choices=SCRIPTS)
    print(SCRIPTS[parser.parse_args(argv).shell].replace("@COMMANDS@", " ".join(COMMANDS)), end="")
    return Exit.OK
