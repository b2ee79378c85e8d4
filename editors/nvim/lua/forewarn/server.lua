--- Sends commands and program output to the server.
local M = {}

M.INSTALL_HINT = 'Install it with `pipx install .` in a clone of the forewarn repository.'

local MAX_BACKLOG_BYTES = 1024 * 1024
local MAX_BACKLOG_CHUNKS = 1000

-- Output captured while no server was running, as when a script fails before its file is opened.
local backlog, backlog_bytes = {}, 0

function M.get_clients()
  return vim.lsp.get_clients({ name = 'forewarn' })
end

--- Return the server's executable, or nil if the configured `cmd` is a function.
function M.get_executable()
  local cmd = vim.lsp.config.forewarn.cmd
  return type(cmd) == 'table' and cmd[1] or nil
end

function M.warn_if_missing()
  local executable = M.get_executable()
  if executable and vim.fn.executable(executable) == 0 then
    local message = ('forewarn: `%s` was not found. %s'):format(executable, M.INSTALL_HINT)
    vim.schedule(function()
      vim.notify_once(message, vim.log.levels.WARN)
    end)
  end
end

function M.is_capture_enabled()
  return vim.g.forewarn_capture ~= false and vim.g.forewarn_capture ~= 0
end

--- Send `output` to every server, because each reports only on its own project.
---@param output {stream: string, text: string, cwd: string, done: boolean}
function M.forward_output(output)
  if not M.is_capture_enabled() then
    return
  end
  local clients = M.get_clients()
  for _, client in ipairs(clients) do
    client:notify('forewarn/output', output)
  end
  if #clients == 0 then
    output.text = output.text:sub(-MAX_BACKLOG_BYTES)
    table.insert(backlog, output)
    backlog_bytes = backlog_bytes + #output.text
    while backlog_bytes > MAX_BACKLOG_BYTES or #backlog > MAX_BACKLOG_CHUNKS do
      backlog_bytes = backlog_bytes - #table.remove(backlog, 1).text
    end
  end
end

function M.flush_backlog()
  local chunks = backlog
  backlog, backlog_bytes = {}, 0
  vim.iter(chunks):each(M.forward_output)
end

--- Execute `forewarn.<name>` on `client`, which defaults to the current buffer's, or else the first.
---@param on_result? fun(result: any, client: vim.lsp.Client)
function M.execute_command(name, arguments, on_result, client)
  client = client or vim.lsp.get_clients({ name = 'forewarn', bufnr = 0 })[1] or M.get_clients()[1]
  if not client then
    vim.notify('forewarn is not running: open a Python or Rust file first', vim.log.levels.WARN)
    return
  end
  local params = { command = 'forewarn.' .. name, arguments = arguments }
  client:request('workspace/executeCommand', params, function(request_error, result)
    if request_error then
      vim.notify('forewarn: ' .. request_error.message, vim.log.levels.ERROR)
    elseif on_result then
      on_result(result, client)
    end
  end)
end

return M
