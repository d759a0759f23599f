-- Starts `splc lsp` for .spl files, and turns on the lenses, which Neovim leaves off.

vim.api.nvim_create_autocmd("LspAttach", {
  group = vim.api.nvim_create_augroup("splc", {}),
  callback = function(event)
    local client = vim.lsp.get_client_by_id(event.data.client_id)
    if client and client.name == "splc" and vim.lsp.codelens.enable then
      vim.lsp.codelens.enable(true, { bufnr = event.buf })
    end
  end,
})

vim.lsp.enable("splc")
