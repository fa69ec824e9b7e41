import { createRoot } from "react-dom/client";
import { startSession } from "./session/session.js";
import { Console } from "./shell/console.js";
import "./shell/shell.css";

startSession();
createRoot(document.getElementById("root") as HTMLElement).render(<Console />);
