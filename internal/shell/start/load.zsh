# Runs the hook, which bourne.go puts in the place of the word in capitals, under zsh's own options. The quotes keep global aliases away.
() { \builtin 'emulate' '-L' 'zsh'; \builtin 'unsetopt' 'aliases' 'local_traps'; CODE }
