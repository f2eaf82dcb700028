"use strict";

// A printed page shows what is folded, except the long lists.
let unfolded = [];
addEventListener("beforeprint", () => {
	unfolded = [...document.querySelectorAll("details:not([open], .case)")];
	unfolded.forEach(fold => fold.open = true);
});
addEventListener("afterprint", () => unfolded.forEach(fold => fold.open = false));

// element makes an element. Strings among its children become text, never markup.
function element(tag, className, ...children) {
	const made = document.createElement(tag);
	if (className) made.className = className;
	made.append(...children.filter(Boolean));
	return made;
}

const quote = (text, position) => text ? `“${text}”` : `the message of event ${position}`;

// causesOf says why a play failed. It is empty for one that did not.
function causesOf(play) {
	const causes = new Set((play.evidence ?? []).map(fate => fate.cause).filter(Boolean));
	if (play.success < 1 && !causes.size) causes.add("wrong answer");
	if (play.stale) causes.add("stale");
	return [...causes];
}

function story(fate, question) {
	const when = fate.at >= 0 ? ` at event ${fate.at}` : "";
	const ending = {
		"skipped": "skipped",
		"forgotten": when ? `forgotten${when}` : "forgotten, or cut from an entry that was shortened",
		"updated": fate.by >= 0 ? `updated${when}, and replaced by ${quote(question.messages?.[fate.by], fate.by)}` : `updated${when}`,
		"missed": "not in the context",
		"not retrieved": "kept, but not retrieved",
	}[fate.cause];
	if (!ending) return `Said at event ${fate.position}, and retrieved.`;
	if (fate.credit > 0) return `Said at event ${fate.position}. Part was retrieved, for a credit of ${fate.credit.toFixed(2)}; the rest was ${ending}.`;
	return `Said at event ${fate.position}, and ${ending}.`;
}

function dot(policy) {
	const made = element("i", "dot");
	made.style.color = policy.colour;
	made.ariaHidden = "true";
	return made;
}

function verdict(play) {
	const causes = causesOf(play);
	return element("span", causes.length ? "worse" : "better", causes.join(", ") || "right");
}

function side(question, policy) {
	const play = question.plays[policy.name];
	const evidence = (question.evidence ?? []).map(position => {
		const fate = play.evidence?.find(fate => fate.position === position);
		return element("li", "", quote(question.messages?.[position], position), fate && element("div", "", story(fate, question)));
	});
	const shown = (play.shown ?? []).map(entry => {
		const sources = entry.sources ?? [];
		const tag = (positions, name, tone) => sources.some(at => positions?.includes(at)) && element("span", `tag ${tone}`, name);
		return element("li", "", entry.text || "An entry", sources.length > 0 && element("small", "", `event ${sources.join(", ")}`),
			tag(question.evidence, "evidence", "better"), tag(question.outdated, "outdated", "worse"));
	});
	if (play.omitted) shown.push(element("li", "", `and ${play.omitted} more`));
	const list = (title, items) => items.length ? [element("h4", "", title), element("ul", "", ...items)] : [];
	return element("div", "side",
		element("h3", "", dot(policy), `${policy.name}: success ${play.success.toFixed(2)}, `, verdict(play)),
		...list("Its answer", play.output ? [element("li", "", play.output)] : []),
		...list("The evidence", evidence),
		...list("What it showed", shown.length ? shown : [element("li", "", "Nothing from the memory")]));
}

function caseOf(question, policies) {
	const played = policies.filter(policy => Object.hasOwn(question.plays, policy.name));
	const facts = [
		`Asked at event ${question.position} of episode ${question.episode}.`,
		question.category && `Category: ${question.category}.`, question.answer && `Gold answer: ${question.answer}`,
	];
	return element("details", "case",
		element("summary", "", element("span", "", question.text || `Event ${question.position} of episode ${question.episode}`),
			...played.map(policy => element("span", "tag", dot(policy), `${policy.name}: `, verdict(question.plays[policy.name])))),
		element("p", "aside", facts.filter(Boolean).join(" ")),
		element("div", "sides", ...played.map(policy => side(question, policy))));
}

function browse(samples) {
	const atFirst = 10, anyCause = "any failure", unlike = "unlike the other policy", everything = "all questions";
	const filters = document.getElementById("filters").elements;
	const [cases, more, found] = ["cases", "more", "found"].map(id => document.getElementById(id));
	const sample = () => samples[filters.sample.selectedIndex];

	// offer keeps a list's choice if it is still among the values.
	function offer(list, values, text = value => value) {
		const chosen = list.value;
		list.replaceChildren(...values.map(value => new Option(text(value), value)));
		if (values.includes(chosen)) list.value = chosen;
	}

	function chooseSample() {
		const names = sample().policies.map(policy => policy.name);
		offer(filters.policy, names);
		offer(filters.rival, ["", ...names], name => name || "nothing");
		filters.policy.value = names[0];
		filters.rival.value = names.includes(sample().rival) ? sample().rival : "";
		const categories = new Set(sample().questions.map(question => question.category).filter(Boolean));
		offer(filters.category, ["", ...[...categories].sort()], name => name || "all");
	}

	// show lists the questions that pass the filters, and opens the wanted one or else the first.
	function show(wanted, most = atFirst) {
		const names = new Set([filters.policy.value, filters.rival.value]);
		const policies = [...names].flatMap(name => sample().policies.filter(policy => policy.name === name));
		const [mine, other] = policies.map(policy => question => question.plays[policy.name]);
		const questions = sample().questions.filter(question => mine(question) && ["", question.category].includes(filters.category.value));
		const passes = (question, cause) => {
			const causes = causesOf(mine(question));
			if (cause === unlike) return causes.join() !== causesOf(other(question) ?? mine(question)).join();
			return cause === everything || (cause === anyCause ? causes.length > 0 : causes.includes(cause));
		};
		const causes = [...new Set(questions.flatMap(question => causesOf(mine(question))))].sort();
		offer(filters.cause, [anyCause, ...causes, ...other ? [unlike] : [], everything],
			cause => `${cause} (${questions.filter(question => passes(question, cause)).length})`);
		if (wanted) filters.cause.value = everything;
		const passed = questions.filter(question => passes(question, filters.cause.value));
		const listed = passed.slice(0, Math.max(most, passed.indexOf(wanted) + 1));
		cases.replaceChildren(...listed.map(question => caseOf(question, policies)));
		more.hidden = listed.length === passed.length;
		found.textContent = `${passed.length} of the ${sample().questions.length} sampled questions match, under seed ${sample().seed}.`;
		const opened = cases.children[Math.max(0, listed.indexOf(wanted))];
		if (opened) opened.open = true;
		return opened;
	}

	offer(filters.sample, samples.map(sample => sample.title), title => title || "the test set");
	chooseSample();
	show();
	document.getElementById("filters").addEventListener("change", event => {
		if (event.target === filters.sample) chooseSample();
		show();
	});
	more.addEventListener("click", () => {
		const open = [...cases.children].map(fold => fold.open);
		show(null, Infinity);
		open.forEach((was, i) => cases.children[i].open = was);
		cases.children[open.length].firstChild.focus();
	});
	document.querySelectorAll("[data-question]").forEach(link => link.addEventListener("click", event => {
		const [index, title, policy] = JSON.parse(link.dataset.question);
		event.preventDefault();
		filters.sample.value = title;
		chooseSample();
		if (filters.rival.value === policy) filters.rival.value = filters.policy.value;
		filters.policy.value = policy;
		filters.category.value = "";
		const opened = show(sample().questions[index]);
		opened.scrollIntoView();
		opened.firstChild.focus();
	}));
}

const samples = document.getElementById("samples");
if (samples) browse(JSON.parse(samples.textContent));
