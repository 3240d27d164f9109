export * from "./cards.js";
export { run } from "./connection.js";
