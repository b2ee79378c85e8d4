--- Forwards the raw output of :make, which the quickfix list keeps only in part.
local server = require('forewarn.server')

local M = {}

local CHUNK_BYTES = 1024 * 1024

-- The user's 'makeef' while a capture is in progress, and otherwise nil.
local saved_makeef

function M.start_capture()
  if server.is_capture_enabled() then
    -- Neovim writes the output to this file, and deletes it after `finish_capture` returns.
    saved_makeef = saved_makeef or vim.o.makeef
    vim.o.makeef = vim.fn.tempname()
  end
end

function M.finish_capture()
  if not saved_makeef then
    return
  end
  local file = io.open(vim.o.makeef, 'rb')
  vim.o.makeef, saved_makeef = saved_makeef, nil
  if file then
    local cwd = vim.fn.getcwd()
    local stream = ('%s $ %s'):format(cwd, vim.o.makeprg)
    for text in file:lines(CHUNK_BYTES) do
      server.forward_output({ stream = stream, text = text, cwd = cwd, done = false })
    end
    file:close()
    server.forward_output({ stream = stream, text = '', cwd = cwd, done = true })
  end
end

return M
