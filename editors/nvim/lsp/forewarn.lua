---@type vim.lsp.Config
return {
  cmd = { 'forewarn', 'serve' },
  filetypes = { 'python', 'rust' },
  root_markers = { { 'forewarn.toml', '.forewarn', 'pyproject.toml', 'Cargo.lock' }, '.git', 'Cargo.toml' },
  -- The status line is opt-in, so the server also sends each warning as a message.
  capabilities = { experimental = { forewarnStatus = { showMessages = true } } },
  handlers = {
    ['forewarn/status'] = function(_, status, context)
      require('forewarn.status').store_status(context.client_id, status)
    end,
  },
}
