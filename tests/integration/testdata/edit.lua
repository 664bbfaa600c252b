-- Uses the commands that a person would, and exits 1 at the first that does not work.
local function await(what, done)
  assert(vim.wait(10000, done), "no " .. what)
end

local function shows(text)
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    if table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), "\n"):find(text, 1, true) then
      return true
    end
  end
end

local function edit()
  await("diagnostic", function() return #vim.diagnostic.get(0) == 1 end)
  local found = vim.diagnostic.get(0)[1]
  assert(vim.fn.getline(4):sub(found.col + 1, found.end_col) == "Shut", "the diagnostic is in the wrong columns")
  assert(vim.fn.synIDattr(vim.fn.synID(1, 1, true), "name") == "fsmKeyword", "no highlighting")

  vim.fn.cursor(4, found.col + 1)
  vim.lsp.buf.hover()
  await("hover", function() return shows("undecided: Pull") end)
  vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.title == "Reject Pull in Shut" end })
  await("quick fix", function() return #vim.diagnostic.get(0, { severity = vim.diagnostic.severity.ERROR }) == 0 end)

  vim.fn.cursor(5, 9)
  vim.lsp.buf.definition()
  await("definition", function() return vim.fn.line(".") == 3 and vim.fn.expand("<cword>") == "Push" end)
  vim.lsp.buf.rename("Shove")
  await("rename", function() return shows("ignore Shove") end)
  vim.lsp.buf.format()
  vim.cmd.write()
end

vim.schedule(function()
  local ok, problem = pcall(edit)
  print(problem)
  vim.cmd(ok and "qall!" or "cquit")
end)
