import { GlobalOutlined } from "@ant-design/icons";
import { Button } from "antd";
import type { ReactNode } from "react";
import { switchLanguage, t } from "../text/language.js";
import logo from "./logo.svg";

export function Brand(): ReactNode {
  return (
    <span className="brand">
      <img src={logo} alt="" width={28} height={28} />
      Taskport
    </span>
  );
}

export function LanguageButton(): ReactNode {
  return (
    <Button type="text" icon={<GlobalOutlined aria-hidden />} lang={t("zh-CN", "en")} onClick={switchLanguage}>
      {t("中文", "English")}
    </Button>
  );
}
