scriptencoding utf-8
if exists("b:current_syntax")
  finish
endif

syntax keyword aogKeyword grammar find use as and or terminal part case optional mirror label axis rotation
syntax keyword aogKeyword alpha beta gamma α β γ relate let require outline in else
syntax match aogNumber /\<\d\+\(\.\d\+\)\=[A-Za-z%°]*/
syntax region aogString start=/"/ end=/"/ oneline
syntax match aogComment /#.*/

highlight default link aogKeyword Keyword
highlight default link aogNumber Number
highlight default link aogString String
highlight default link aogComment Comment
let b:current_syntax = "aog"
