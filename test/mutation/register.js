import { register } from "node:module";

process.env.RUNS ??= "25";
register("./hooks.js", import.meta.url);
