--- The subcommands of :Forewarn.
local server = require('forewarn.server')

local M = {}

local STOP_TIMEOUT_MS = 3000

local function get_current_uri()
  return vim.uri_from_bufnr(0)
end

local function get_clipboard_text()
  local text = vim.fn.has('clipboard') == 1 and vim.fn.getreg('+') or ''
  return text ~= '' and text or vim.fn.getreg('"')
end

--- Keyed by the name that the user types.
local subcommands = {}

function subcommands.explain(argument, command_info)
  local text = argument
  if command_info.range > 0 then
    text = table.concat(vim.fn.getline(command_info.line1, command_info.line2), '\n')
  elseif argument == '' then
    text = get_clipboard_text()
  end
  server.execute_command('explain', { text, get_current_uri() }, function(markdown)
    if markdown then
      local lines = vim.split(markdown, '\n')
      vim.lsp.util.open_floating_preview(lines, 'markdown', { focus_id = 'forewarn' })
    else
      vim.notify('forewarn found no error in that text')
    end
  end)
end

function subcommands.last()
  server.execute_command('lastFailure', {}, function(location, client)
    if not location then
      vim.notify('forewarn has no failure marked')
      return
    end
    if vim.bo.buftype == 'terminal' then
      vim.cmd.wincmd('p')
    end
    vim.lsp.util.show_document(location, client.offset_encoding, { reuse_win = true })
  end)
end

function subcommands.clear()
  for _, client in ipairs(server.get_clients()) do
    server.execute_command('clearMarks', {}, nil, client)
  end
end

function subcommands.record(id)
  local uri = get_current_uri()
  if id ~= '' then
    server.execute_command('showRecord', { id, uri })
    return
  end
  server.execute_command('listRecords', { uri }, function(records, client)
    vim.ui.select(records, {
      prompt = 'Record',
      format_item = function(record)
        return ('%s: %s'):format(record.repo, record.message)
      end,
    }, function(record)
      if record then
        server.execute_command('showRecord', { record.id, uri }, nil, client)
      end
    end)
  end)
end

function subcommands.sync(url)
  server.execute_command('syncRecords', { get_current_uri(), url ~= '' and url or nil })
end

function subcommands.restart()
  for _, client in ipairs(server.get_clients()) do
    client:stop()
  end
  vim.wait(STOP_TIMEOUT_MS, function()
    return #server.get_clients() == 0
  end)
  vim.cmd.doautoall('nvim.lsp.enable FileType')
end

function M.complete_subcommand(prefix, command_line)
  if command_line:match('Forewarn%s+%S+%s') then
    return {}
  end
  local names = vim.tbl_filter(function(name)
    return vim.startswith(name, prefix)
  end, vim.tbl_keys(subcommands))
  table.sort(names)
  return names
end

function M.run_subcommand(command_info)
  local name, argument = command_info.args:match('^(%S*)%s*(.*)$')
  if subcommands[name] then
    subcommands[name](argument, command_info)
  else
    local usage = 'Usage: :Forewarn ' .. table.concat(M.complete_subcommand('', ''), ' | ')
    vim.notify(usage, vim.log.levels.WARN)
  end
end

return M
