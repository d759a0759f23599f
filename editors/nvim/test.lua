-- Edits a spec in Neovim, through this plugin: `nvim --clean --headless -l test.lua`, with `splc` on the PATH.

vim.opt.runtimepath:prepend(vim.fs.dirname(vim.fs.abspath(arg[0])))
vim.cmd("filetype plugin on | runtime! ftdetect/splc.lua plugin/splc.lua")

local function eventually(what, holds)
  assert(vim.wait(30000, holds, 10), what .. ": never happened\n" .. vim.inspect(vim.diagnostic.get()))
  print("ok: " .. what)
end

local function line(number)
  return vim.fn.getline(number)
end

--- Puts the cursor on the first `text` of a line.
local function go(number, text)
  vim.api.nvim_win_set_cursor(0, { number, assert(line(number):find(text, 1, true)) - 1 })
end

local function diagnostic(code)
  return vim.iter(vim.diagnostic.get(0)):find(function(found)
    return found.code == code
  end)
end

local function text_of(found)
  return vim.api.nvim_buf_get_text(0, found.lnum, found.col, found.end_lnum, found.end_col, {})[1]
end

local function write(path, lines)
  assert(vim.fn.writefile(vim.split(table.concat(lines, "\r\n") .. "\r", "\n"), path) == 0)
end

local folder = vim.fn.tempname() .. " é"
vim.fn.mkdir(folder)
write(folder .. "/features.spl", { "features Door { optional { /* 🔒 */ Lock } }" })
write(folder .. "/door.spl", {
  'use "features.spl";',
  "machine Door {",
  '  initial state Shut { "🔑🔑" -> Lockd if Lock; }',
  '  state Locked { "🔓" -> Shut; /* 💥 */ force if !Lock; }',
  "}",
  "suite   Smoke for Door { cover = transitions; }",
})
vim.cmd.edit(vim.fn.fnameescape(folder .. "/door.spl"))
local door = vim.api.nvim_get_current_buf()
assert(vim.bo.filetype == "splc" and vim.bo.fileformat == "dos" and vim.bo.commentstring == "// %s")

eventually("an error after emoji is on its word", function()
  return diagnostic("E010") and text_of(diagnostic("E010")) == "Lockd"
end)

go(3, "Lockd")
vim.lsp.buf.code_action({
  apply = true,
  filter = function(action)
    return action.isPreferred
  end,
})
eventually("its quick fix applies", function()
  return line(3) == '  initial state Shut { "🔑🔑" -> Locked if Lock; }' and not diagnostic("E010")
end)

eventually("a dead transition is greyed out", function()
  local dead = diagnostic("W012")
  return dead and dead._tags.unnecessary and text_of(dead) == "force if !Lock;"
end)

eventually("the suite has a lens", function()
  return vim.inspect(vim.lsp.codelens.get({ bufnr = door })):find("1 test") ~= nil
end)

eventually("a state is coloured", function()
  local tokens = vim.lsp.semantic_tokens.get_at_pos(0, 2, line(3):find("Locked")) or {}
  return tokens[1] and tokens[1].type == "struct"
end)

go(4, "Locked")
vim.lsp.buf.hover()
eventually("hovering shows a state's products", function()
  local float = vim.b.lsp_floating_preview
  local shown = float and vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(float), 0, -1, false) or {}
  return table.concat(shown):find("1 of 2 products") ~= nil
end)

go(3, "Lock;")
vim.lsp.buf.definition()
eventually("a definition in another file is found", function()
  return vim.fn.expand("%:t") == "features.spl" and line(1):sub(vim.fn.col(".")) == "Lock } }"
end)

vim.api.nvim_set_current_buf(door)
go(3, "Lock;")
vim.lsp.buf.rename("Bolt")
eventually("a rename changes both files", function()
  return line(4):find("force if !Bolt;") ~= nil
    and vim.fn.getbufline("features.spl", 1)[1]:find("*/ Bolt }", 1, true) ~= nil
end)

vim.lsp.buf.format({ timeout_ms = 60000 })
assert(line("$") == "suite Smoke for Door { cover = transitions; }", line("$"))
print("ok: formatting")

vim.fn.append(2, '  any { "🔔" -> Lo')
local params = {
  textDocument = vim.lsp.util.make_text_document_params(),
  position = { line = 2, character = vim.str_utfindex(line(3), "utf-16") },
}
local client = vim.lsp.get_clients({ name = "splc" })[1]
local offered = vim.iter(client:request_sync("textDocument/completion", params, 60000).result.items)
vim.lsp.util.apply_text_edits({
  offered:find(function(item)
    return item.label == "Locked"
  end).textEdit,
}, door, client.offset_encoding)
assert(line(3) == '  any { "🔔" -> Locked', line(3))
print("ok: completion in half-typed text\n")
