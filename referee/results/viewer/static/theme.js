// The page follows the system's light or dark mode until the reader chooses.
{
  const root = document.documentElement;
  const withStorage = (use) => {
    try {
      return use(localStorage);
    } catch {
      return null; // a browser may refuse storage to a page from disk
    }
  };
  const chosen = withStorage((storage) => storage.getItem("referee-theme"));
  if (chosen) root.dataset.theme = chosen;
  document.getElementById("theme").addEventListener("click", () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
    withStorage((storage) => storage.setItem("referee-theme", root.dataset.theme));
  });
}
