import type { App } from "../../app.js";
import type { Api } from "../../dispatch/business.js";

export async function jobRoutes(_api: Api, _app: App, _root: string): Promise<void> {}
