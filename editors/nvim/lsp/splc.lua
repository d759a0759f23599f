return {
  cmd = { "splc", "lsp" },
  filetypes = { "splc" },
  root_markers = { ".git" },
}
