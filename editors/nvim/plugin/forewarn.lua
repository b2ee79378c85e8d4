if vim.g.loaded_forewarn then
  return
end
vim.g.loaded_forewarn = true

if vim.fn.has('nvim-0.11') == 0 then
  vim.notify('forewarn needs Neovim 0.11 or later', vim.log.levels.ERROR)
  return
end

vim.lsp.enable('forewarn')

local group = vim.api.nvim_create_augroup('forewarn', {})

--- Call `function_name` of `forewarn.<module_name>` on `event`, loading the module lazily.
local function register_handler(event, pattern, module_name, function_name)
  vim.api.nvim_create_autocmd(event, {
    group = group,
    pattern = pattern,
    callback = function(args)
      require('forewarn.' .. module_name)[function_name](args)
    end,
  })
end

register_handler('FileType', { 'python', 'rust' }, 'server', 'warn_if_missing')
register_handler('LspAttach', '*', 'server', 'flush_backlog')
register_handler('TermOpen', '*', 'terminal', 'attach_buffer')
register_handler('QuickFixCmdPre', { 'make', 'lmake' }, 'make', 'start_capture')
register_handler('QuickFixCmdPost', { 'make', 'lmake' }, 'make', 'finish_capture')

vim.api.nvim_create_user_command('Forewarn', function(command_info)
  require('forewarn.commands').run_subcommand(command_info)
end, {
  nargs = '*',
  range = true,
  desc = 'Explain errors, go to the last failure, and manage records',
  complete = function(prefix, command_line)
    return require('forewarn.commands').complete_subcommand(prefix, command_line)
  end,
})
