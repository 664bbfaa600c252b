vim.bo.commentstring = "// %s"
vim.bo.expandtab = false
vim.bo.smartindent = true
