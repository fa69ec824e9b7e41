import { Button, Card, Empty } from "antd";
import { type ReactNode, useEffect, useRef } from "react";
import { t } from "../text/language.js";
import { useFilters } from "./address.js";

export function Page(props: { title: string; actions?: ReactNode; children: ReactNode }): ReactNode {
  const heading = useRef<HTMLHeadingElement>(null);
  // As after a real page load, the keyboard and a screen reader start from the top of the new page.
  useEffect(() => {
    heading.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, []);
  useEffect(() => {
    document.title = `${props.title} · Taskport`;
  }, [props.title]);
  return (
    <div className="stack">
      <div className="spread">
        <h1 ref={heading} tabIndex={-1}>
          {props.title}
        </h1>
        <div className="row">{props.actions}</div>
      </div>
      {props.children}
    </div>
  );
}

export function Nothing({ text, children }: { text: string; children?: ReactNode }): ReactNode {
  return (
    <Card>
      <Empty image={Empty.PRESENTED_IMAGE_SIMPLE} description={text}>
        {children}
      </Empty>
    </Card>
  );
}

/** For a cursor in the address. A cursor leads only onwards, so the way back is the browser's history. */
export function Pager({ next }: { next: string | null }): ReactNode {
  const [{ cursor }, change] = useFilters();
  if (!cursor && !next) return null;
  const turnTo = (to?: string): void => {
    change({ cursor: to });
    history.replaceState({ turned: to !== undefined }, "");
    scrollTo(0, 0);
  };
  return (
    <div className="row end">
      <Button disabled={!cursor} onClick={() => turnTo()}>
        {t("First page", "首页")}
      </Button>
      <Button disabled={!cursor} onClick={() => (history.state?.turned ? history.back() : turnTo())}>
        {t("Previous", "上一页")}
      </Button>
      <Button disabled={!next} onClick={() => turnTo(next ?? undefined)}>
        {t("Next", "下一页")}
      </Button>
    </div>
  );
}
