for (const slider of document.querySelectorAll(".slider")) {
  const input = slider.querySelector("input");
  const frames = slider.querySelectorAll(".frame");
  const captions = slider.querySelectorAll(".captions p");
  const show = () => {
    const chosen = input.valueAsNumber - 1;
    frames.forEach((frame, place) => {
      frame.hidden = place !== chosen;
      captions[place].classList.toggle("away", frame.hidden);
    });
    slider.querySelector("output").value = `${input.value} of ${frames.length}`;
    input.setAttribute("aria-valuetext", captions[chosen].textContent);
  };
  input.addEventListener("input", show);
  slider.querySelector("label").hidden = false;
  show();
}
