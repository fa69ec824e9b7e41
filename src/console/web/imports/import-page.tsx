import { type ReactNode, useState } from "react";
import type { Handler, Upload } from "../api/types.js";
import { Page } from "../shell/page.js";
import { HandlerChoice } from "../submit/handler-choice.js";
import { t } from "../text/language.js";
import { FileDrop } from "./file-drop.js";
import { ImportForm } from "./import-form.js";

export default function ImportPage(): ReactNode {
  return (
    <Page title={t("New import", "新建导入")}>
      <HandlerChoice kind="import">{(handler) => <Import key={handler.name} handler={handler} />}</HandlerChoice>
    </Page>
  );
}

function Import({ handler }: { handler: Handler }): ReactNode {
  const [upload, setUpload] = useState<Upload>();
  if (!upload) return <FileDrop handler={handler} onUploaded={setUpload} />;
  return <ImportForm handler={handler} upload={upload} onDiscard={() => setUpload(undefined)} />;
}
