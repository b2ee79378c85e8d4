-- Neovim's plugin managers look at the repository's root; the plugin is in editors/nvim.
local repository_root = vim.fs.dirname(vim.fs.dirname(debug.getinfo(1, 'S').source:sub(2)))
local plugin_directory = repository_root .. '/editors/nvim'
vim.opt.runtimepath:append(plugin_directory)
dofile(plugin_directory .. '/plugin/forewarn.lua')
