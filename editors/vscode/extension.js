const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const server = { command: workspace.getConfiguration("fsmgen").get("path"), args: ["lsp"] };
  client = new LanguageClient("fsmgen", server, { documentSelector: [{ language: "fsm" }] });
  return client.start();
};

exports.deactivate = () => client?.stop();
