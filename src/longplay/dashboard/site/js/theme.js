// Light or dark: the system's choice, until the reader makes one.
const system = matchMedia("(prefers-color-scheme: dark)");
const root = document.documentElement;

export const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : system.matches);

// A colour of the style sheet, as a chart can use it.
export function colour(name) {
  const probe = document.head;
  probe.style.color = `var(--${name})`;
  return getComputedStyle(probe).color;
}

export function startTheme(button) {
  const announce = () => {
    button.setAttribute("aria-pressed", isDark());
    dispatchEvent(new Event("themechange"));
  };
  root.dataset.theme = withStorage((storage) => storage.getItem("longplay-theme")) ?? "";
  button.addEventListener("click", () => {
    root.dataset.theme = isDark() ? "light" : "dark";
    withStorage((storage) => storage.setItem("longplay-theme", root.dataset.theme));
    announce();
  });
  system.addEventListener("change", announce);
  announce();
}

function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null; // the browser forbids it, so the choice lasts for this visit
  }
}
