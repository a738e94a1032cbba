autocmd BufRead,BufNewFile *.aog set filetype=aog
