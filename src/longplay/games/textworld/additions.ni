[Inform 7 text that is appended to every game's own.]

[Commands that write files, end the process, start again or reveal the world. Blocking the action,
rather than its words, covers every way to phrase it: "look then save", "oops save", "transcripx".]

To refuse the command: say "That command is not allowed here."

Check saving the game: refuse the command instead.
Check restoring the game: refuse the command instead.
Check restarting the game: refuse the command instead.
Check quitting the game: refuse the command instead.
Check switching the story transcript on: refuse the command instead.
Check switching the story transcript off: refuse the command instead.
Check printing the entire state: refuse the command instead.
Check turning on the print state option: refuse the command instead.
Check turning off the print state option: refuse the command instead.
Check turning on the restrict commands option: refuse the command instead.

[The true state, as lines of fields. No player's command with a word in "tw-" reaches the game.]

Dumping the tally is an action out of world.
Understand "tw-tally" as dumping the tally.
Carry out dumping the tally: follow the tally rule.

This is the tally rule:
	say "tally|[score]|[if the story has ended finally]won[else if the story has ended]lost[end if][line break]".

Table of Final Question Options (continued)
final question wording	only if victorious	topic	final response rule	final response activity
--	false	"tw-tally"	tally rule	--

Dumping the world is an action out of world.
Understand "tw-world" as dumping the world.
Carry out dumping the world:
	say "player|[internal name of the location][line break]";
	repeat with T running through things:
		if T is a door or T is a container:
			say "lid|[printed name of T]|[if T is open]open[else if T is locked]locked[else]closed[end if][line break]";
		else if T is object-like and the holder of T is not nothing:
			let H be the holder of T;
			say "item|[printed name of T]|[if H is a room][internal name of H][else if H is not the player][printed name of H][end if]|[preparation of T][line break]".
