// Starts `tenon lsp`, which does all the rest.

const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @type {LanguageClient | undefined} */
let client;

/** @returns {Promise<void>} */
exports.activate = () => {
  /** @type {string} */
  const command = vscode.workspace.getConfiguration("tenon").get("path", "tenon");
  // By name too, since another extension may have claimed these files for a language of its own.
  const pattern = "**/{*.asm,*.s,*.nasm,*.inc,*.sic,*.sicxe,*.ic,*.tst,tenon.toml}";
  const documentSelector = [{ language: "tenon" }, { scheme: "file", pattern }];
  client = new LanguageClient("tenon", { command, args: ["lsp"] }, { documentSelector });
  return client.start();
};

/** @returns {Promise<void> | undefined} */
exports.deactivate = () => client?.stop();
