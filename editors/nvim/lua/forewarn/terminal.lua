--- Forwards new output of a :terminal buffer. The server joins its hard-wrapped rows.
local server = require('forewarn.server')

local M = {}

local FLUSH_DELAY_MS = 100

local function get_last_nonblank_row(buffer)
  return vim.api.nvim_buf_call(buffer, function()
    return vim.fn.prevnonblank(vim.fn.line('$'))
  end)
end

--- Return the text of `buffer` after `cursor`, and advance `cursor` to its end.
---@param cursor {row: integer, text: string, previous_text: string?} the last row sent
local function read_new_text(buffer, cursor)
  local last_row = get_last_nonblank_row(buffer)
  if last_row == 0 then
    return ''
  end
  local previous_text = cursor.row > 1 and vim.fn.getbufline(buffer, cursor.row - 1)[1] or nil
  -- Narrowing the window truncates existing rows.
  local is_cursor_valid = cursor.row >= 1
    and cursor.row <= last_row
    and vim.startswith(cursor.previous_text or '', previous_text or '')
  local first_row = cursor.row
  if not is_cursor_valid then
    -- The rows already sent have left the scrollback, or the screen was cleared.
    local first_screen_row = math.max(1, vim.api.nvim_buf_line_count(buffer) - vim.o.lines)
    first_row = cursor.row < 1 and 1 or first_screen_row
  end
  local text = table.concat(vim.fn.getbufline(buffer, first_row, last_row), '\n')
  if not is_cursor_valid then
    text = '\n' .. text
  elseif vim.startswith(text, cursor.text) then
    text = text:sub(#cursor.text + 1)
  else
    text = '\r\27[K' .. text
  end
  cursor.row, cursor.text = last_row, vim.fn.getbufline(buffer, last_row)[1]
  cursor.previous_text = last_row > 1 and vim.fn.getbufline(buffer, last_row - 1)[1] or nil
  return text
end

function M.attach_buffer(args)
  local buffer = args.buf
  local directory, pid, command = vim.api.nvim_buf_get_name(buffer):match('^term://(.-)//(%d+):(.*)$')
  if not directory then
    return
  end
  local cwd = vim.fs.normalize(directory, { expand_env = false })
  -- A shell does not expose command boundaries, so all its output is one stream.
  local is_shell = vim.fs.basename(command) == vim.fs.basename(vim.o.shell)
  local stream = is_shell and 'terminal ' .. pid or ('%s $ %s'):format(cwd, command)
  local cursor, is_flush_scheduled, is_closed = { row = 1, text = '' }, false, false

  local function flush_output(done)
    is_flush_scheduled = false
    if is_closed or not server.is_capture_enabled() then
      return
    end
    is_closed = done
    -- On Linux, /proc has the shell's current working directory.
    cwd = vim.uv.fs_readlink(('/proc/%s/cwd'):format(pid)) or cwd
    local text = vim.api.nvim_buf_is_loaded(buffer) and read_new_text(buffer, cursor) or ''
    if done or text ~= '' then
      text = done and text .. '\n' or text
      server.forward_output({ stream = stream, text = text, cwd = cwd, done = done })
    end
  end

  server.forward_output({ stream = stream, text = '', cwd = cwd, done = false })
  vim.api.nvim_buf_attach(buffer, false, {
    on_lines = function(_, _, _, first_row, old_end_row, new_end_row)
      if first_row == 0 and new_end_row < old_end_row then
        cursor.row = cursor.row - (old_end_row - new_end_row) -- rows have left the scrollback
      end
      if not is_flush_scheduled then
        is_flush_scheduled = true
        vim.defer_fn(function()
          flush_output(false)
        end, FLUSH_DELAY_MS)
      end
    end,
  })
  vim.api.nvim_create_autocmd('TermClose', {
    buffer = buffer,
    once = true,
    callback = function()
      flush_output(true)
    end,
  })
end

return M
