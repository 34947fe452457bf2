for (const slider of document.querySelectorAll(".slider")) {
  const input = slider.querySelector("input");
  const frames = [...slider.querySelectorAll("figure")];
  const show = () => {
    const chosen = frames[input.valueAsNumber - 1];
    for (const frame of frames) frame.hidden = frame !== chosen;
    slider.querySelector("output").value = `${input.value} of ${frames.length}`;
    input.setAttribute("aria-valuetext", chosen.firstElementChild.getAttribute("aria-label"));
  };
  input.addEventListener("input", show);
  slider.querySelector("label").hidden = false;
  show();
}
