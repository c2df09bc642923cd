-- Types a mistake into the file that Neovim has open, mends it, and goes to a definition by its key.
-- It prints what the editor then shows. The server is started by the set-up that docs/editors.md gives.

---@param what string
---@param is_done fun(): boolean
local function await(what, is_done)
  if not vim.wait(30000, is_done, 10) then
    io.stderr:write("no " .. what .. "\n")
    vim.cmd("cquit")
  end
end

vim.api.nvim_buf_set_text(0, 1, 22, 1, 25, { "mvo" })
await("diagnostic", function() return #vim.diagnostic.get(0) > 0 end)
local found = vim.diagnostic.get(0)[1]
local line = vim.fn.getline(found.lnum + 1)
io.stdout:write(found.lnum + 1, " ", line:sub(found.col + 1, found.end_col), "\n")

vim.api.nvim_buf_set_text(0, 1, 22, 1, 25, { "jmp" })
await("end of the diagnostic", function() return #vim.diagnostic.get(0) == 0 end)

vim.cmd("normal 2G$gd")
await("definition", function() return vim.fn.line(".") ~= 2 end)
io.stdout:write(vim.fn.expand("%:t"), " ", vim.fn.getline("."):sub(vim.fn.col(".")), "\n")
vim.cmd("qall!")
