const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = () => {
  const server = { command: workspace.getConfiguration("aog").get("path"), args: ["lsp"] };
  client = new LanguageClient("aog", "And-Or grammars", server, {
    documentSelector: [{ language: "aog" }],
    synchronize: { fileEvents: workspace.createFileSystemWatcher("**/*.aog") },
  });
  return client.start();
};

exports.deactivate = () => client?.stop();
