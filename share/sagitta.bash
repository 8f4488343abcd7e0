# Bash completion for sagitta.
# shellcheck shell=bash

_sagitta() {
    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}
    local command=${COMP_WORDS[0]} choices
    if ((COMP_CWORD == 1)); then
        choices=$("$command" --help | sed -n 's/^  \([a-z]\+\) .*/\1/p')
    elif [[ $before == --backend ]]; then
        choices='auto cpu cuda hip sycl'
    elif [[ $before == --kind ]]; then
        choices='algorithm source sink conditions'
    elif [[ $before == describe ]]; then
        choices=$("$command" list | awk 'NR > 1 && $1 !~ /^(runtime|unavailable:)$/ { print $1 }')
    elif [[ $word == -* ]]; then
        choices=$("$command" "${COMP_WORDS[1]}" --help | grep -o -- '--[a-z-]\+')
    else
        return
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word" | sort -u)
}
complete -o default -F _sagitta sagitta
