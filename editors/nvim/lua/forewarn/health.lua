--- Implements :checkhealth forewarn.
local server = require('forewarn.server')

local M = {}

local REQUEST_TIMEOUT_MS = 10000

local function check_executable()
  local executable = server.get_executable()
  if not executable then
    vim.health.info('The server is started by a function in your configuration')
  elseif vim.fn.executable(executable) == 1 then
    vim.health.ok('The server is ' .. vim.fn.exepath(executable))
  else
    vim.health.error(('`%s` was not found'):format(executable), server.INSTALL_HINT)
  end
end

local function check_client(client)
  local params = { command = 'forewarn.status' }
  local response = client:request_sync('workspace/executeCommand', params, REQUEST_TIMEOUT_MS)
  if not (response and response.result) then
    vim.health.error('The server did not respond', 'Try :Forewarn restart')
    return
  end
  for _, project in ipairs(response.result.projects) do
    for _, environment in ipairs(project.environments) do
      vim.health.ok(('%s: %s'):format(vim.uri_to_fname(project.uri), environment.label))
      for _, problem in ipairs(environment.problems) do
        vim.health.warn(problem)
      end
    end
  end
end

function M.check()
  vim.health.start('forewarn')
  check_executable()
  if #server.get_clients() == 0 then
    vim.health.info('No server is running; one starts when you open a Python or Rust file')
  end
  vim.iter(server.get_clients()):each(check_client)
  if server.is_capture_enabled() then
    vim.health.ok('The output of :terminal and :make is captured')
  else
    vim.health.info('The output of :terminal and :make is not captured (g:forewarn_capture)')
  end
end

return M
