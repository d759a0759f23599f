vim.filetype.add({ extension = { spl = "splc" } })
