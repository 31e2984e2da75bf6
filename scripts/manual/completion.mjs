// Completion scripts for bash, zsh and fish.

/** @import { Command, Option } from './help.mjs' */

/** @type {(text: string) => string} */
const quote = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** @type {(command: Command) => string} */
const lineOf = ({ words }) => quote(words.join(' '));

/** @type {(command: Command) => string[]} */
const namesUnder = ({ subcommands }) => subcommands.map(([name]) => name);

/** @type {(command: Command) => boolean} */
const takesFiles = ({ usages }) => usages.some((usage) => usage.includes('FILE'));

/** @type {(command: Command) => string} */
function bashCase(command) {
  const values = command.options
    .filter(({ value }) => value)
    .map(({ flags, choices, takesFile }) => {
      const action = takesFile ? 'files=1' : `offers=${quote(choices.join(' '))}`;
      return `    ${flags.join('|')}) ${action} ;;`;
    });
  const flags = command.options.flatMap((option) => option.flags).join(' ');
  const files = takesFiles(command) ? ' files=1' : '';
  return `  ${lineOf(command)})
    case $previous in
${values.join('\n')}
    *)
      if [[ $word == -* ]]; then offers=${quote(flags)}
      else offers=${quote(namesUnder(command).join(' '))}${files}; fi ;;
    esac ;;`;
}

/** @type {(commands: Command[]) => string} */
export const bash = (commands) => `_eddy() {
  local line=eddy word=$2 previous=$3 offers= files= i
  for ((i = 1; i < COMP_CWORD; i++)); do
    case "$line \${COMP_WORDS[i]}" in
    ${commands.slice(1).map(lineOf).join('|')}) line+=" \${COMP_WORDS[i]}" ;;
    *' --')
      if declare -F _command_offset >/dev/null; then _command_offset $((i + 1)); else compopt -o default; fi
      return ;;
    esac
  done
  # Bash makes three words of --name=value.
  [[ $word != = ]] || word=
  [[ $previous != = ]] || previous=\${COMP_WORDS[COMP_CWORD - 2]}
  case $line in
${commands.map(bashCase).join('\n')}
  esac
  mapfile -t COMPREPLY < <(compgen -W "$offers" -- "$word"; [[ -z $files ]] || compgen -f -- "$word")
  [[ -z $files ]] || compopt -o filenames 2>/dev/null
  return 0
}
complete -F _eddy eddy
`;

/** @type {(option: Option) => string[]} */
function zshOption({ flags, value, choices, takesFile, help }) {
  const action = takesFile ? '_files' : choices.length > 0 ? `(${choices.join(' ')})` : ' ';
  const rest = `[${help.replace(/[[\]:]/g, '\\$&')}]${value && `:${value}:${action}`}`;
  return flags.map((flag) => quote(`*${flag}${value && (flag.length > 2 ? '=' : '+')}${rest}`));
}

/** @type {(command: Command) => string} */
function zshCase(command) {
  const specs = command.options.flatMap(zshOption);
  const described = command.subcommands.map(([name, summary]) => quote(`${name}:${summary}`));
  if (takesFiles(command)) specs.push("'*:file:_files'");
  return `${lineOf(command)})
  subcommands=(${described.join(' ')})
  specs=(${specs.join('\n    ')}) ;;`;
}

/** @type {(commands: Command[]) => string} */
export const zsh = (commands) => `#compdef eddy
local chosen=eddy dashes
local -a subcommands specs
while ((CURRENT > 2)); do
  case "$chosen $words[2]" in
  ${commands.slice(1).map(lineOf).join('|')}) chosen+=" $words[2]"; shift words; ((CURRENT--)) ;;
  *) break ;;
  esac
done
dashes=\${words[(i)--]}
if ((dashes < CURRENT)); then
  shift dashes words; ((CURRENT -= dashes))
  _normal
  return
fi
case $chosen in
${commands.map(zshCase).join('\n')}
esac
local missed=1
((CURRENT == 2 && $#subcommands)) && _describe command subcommands && missed=0
_arguments $specs && missed=0
return missed
`;

/** @type {(command: Command) => string[]} */
function fishRules(command) {
  const rule = `complete -c eddy -n "__eddy_at ${lineOf(command)}"`;
  const options = command.options.map(({ flags, value, choices, takesFile, help }) => {
    const names = flags.map((flag) => flag.replace(/^--?/, flag.length > 2 ? '-l ' : '-s '));
    const argument = takesFile ? '-rF' : value && `-xa ${quote(choices.join(' '))}`;
    return `${rule} ${names.join(' ')} ${argument} -d ${quote(help)}`;
  });
  return [
    ...(takesFiles(command) ? [] : [`${rule} -f`]),
    ...command.subcommands.map(([name, summary]) => `${rule} -a ${name} -d ${quote(summary)}`),
    ...options,
  ];
}

/** @type {(commands: Command[]) => string} */
export const fish = (commands) => `function __eddy_at
    set -l line eddy
    for word in (commandline -opc)[2..]
        test "$word" = --; and return 1
        contains -- "$line $word" ${commands.slice(1).map(lineOf).join(' ')}; and set line "$line $word"
    end
    test "$line" = "$argv"
end
${commands.flatMap(fishRules).join('\n')}
`;
