--- The latest `forewarn/status` of each server, for a status line.
local M = {}

local projects_by_client = {}

function M.store_status(client_id, status)
  projects_by_client[client_id] = status.projects
  vim.api.nvim_exec_autocmds('User', { pattern = 'ForewarnStatus', modeline = false })
  vim.cmd.redrawstatus({ bang = true })
end

--- Return the innermost of `projects` that contains `path`, or else the first.
local function find_project(projects, path)
  local innermost, innermost_length = projects[1], 0
  for _, project in ipairs(projects) do
    local root = vim.uri_to_fname(project.uri)
    if #root > innermost_length and vim.fs.relpath(root, path) then
      innermost, innermost_length = project, #root
    end
  end
  return innermost
end

--- Return text such as `Python 3.12 (.venv), 1 warning` for the current buffer, or ''.
function M.format()
  local client = vim.lsp.get_clients({ name = 'forewarn', bufnr = 0 })[1]
  local projects = client and projects_by_client[client.id] or {}
  local project = find_project(projects, vim.api.nvim_buf_get_name(0))
  for _, environment in ipairs(project and project.environments or {}) do
    if environment.language == vim.bo.filetype then
      local warning_count = #environment.problems
      local suffix = warning_count == 1 and '' or 's'
      local warnings = (', %d warning%s'):format(warning_count, suffix)
      return environment.label .. (warning_count > 0 and warnings or '')
    end
  end
  return ''
end

return M
