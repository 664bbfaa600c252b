if exists("b:current_syntax") | finish | endif

syntax keyword fsmKeyword import machine initial event group final state as was on do ignore reject otherwise enter exit after fire stay reenter
syntax keyword fsmKeyword parallel internal if not in always defer before each run history deep else
syntax match fsmOperator "->\||\|+"
syntax match fsmNumber "\<\d[0-9a-zµ.]*"
syntax region fsmString start=+"+ skip=+\\.+ end=+"+ oneline
syntax match fsmComment "//.*"
syntax region fsmComment start="/\*" end="\*/"

highlight default link fsmKeyword Keyword
highlight default link fsmOperator Operator
highlight default link fsmNumber Number
highlight default link fsmString String
highlight default link fsmComment Comment

let b:current_syntax = "fsm"
