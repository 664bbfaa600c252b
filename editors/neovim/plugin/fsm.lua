vim.filetype.add({ extension = { fsm = "fsm" } })
vim.lsp.config("fsmgen", { cmd = { "fsmgen", "lsp" }, filetypes = { "fsm" }, root_markers = { "go.mod" } })
vim.lsp.enable("fsmgen")
