// The one proposed API that the extension uses, which the stable typings leave out.
import "vscode";

declare module "vscode" {
  export namespace window {
    export const onDidWriteTerminalData: Event<{ readonly terminal: Terminal; readonly data: string }>;
  }
}
